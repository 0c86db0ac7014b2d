"""Column encoding, member networks and target decoding; the automatic recipe, scores and the model file."""
