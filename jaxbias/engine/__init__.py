"""The one driver of a model: options, batching, devices, and the steps of a batch."""
