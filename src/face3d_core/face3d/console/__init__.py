"""The web console. It shows what the library and the nodes say, and passes requests on to them."""
