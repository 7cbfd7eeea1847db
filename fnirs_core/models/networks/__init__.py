"""The neural networks: the paper's three, and one training loop for any Keras model."""
