"""What applies to every request: middleware, probes, logs and the handling of forms."""
