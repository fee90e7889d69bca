"""The second thesis's methods: networks on a face's points, and on its picture."""
