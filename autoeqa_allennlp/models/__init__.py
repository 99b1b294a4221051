"""The AutoEQA model, the prior alone, and their base classes."""
