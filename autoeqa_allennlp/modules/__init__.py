"""The formulas of the method, one in each module."""
