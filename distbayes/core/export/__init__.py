"""A model as one ONNX graph, built from the description of its scores."""
