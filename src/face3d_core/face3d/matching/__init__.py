"""The recognition methods: each scores a face against the enrolled people."""
