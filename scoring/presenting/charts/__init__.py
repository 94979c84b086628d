"""Charts, each drawn by one function for pages, downloads and notebooks."""
