"""The systems that AutoEQA is compared with."""
