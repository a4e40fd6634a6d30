"""NVIDIA's Parakeet: a FastConformer under a transducer or a CTC head."""
