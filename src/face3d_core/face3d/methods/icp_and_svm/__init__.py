"""The first thesis's methods: two by registration, and one by an SVM."""
