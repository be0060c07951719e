"""The cascade as one ONNX graph of standard operators. Nothing else imports `onnx`."""
