"""CAM++ (Wang et al., 2023), which maps a short clip to an embedding of its speaker."""
