"""Trained models. Each is a folder with a card and one ONNX file for each network."""

from underprint.models.card import Card
from underprint.models.model import SHIPPED, Model, load_model, shipped_cards

__all__ = ["SHIPPED", "Card", "Model", "load_model", "shipped_cards"]
