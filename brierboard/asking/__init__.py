"""`brierboard ask`: a client that puts questions to language models. It loads no Django. See docs/asking.md."""
