"""Importing this module registers every component with AllenNLP."""

from allennlp.common.util import import_module_and_submodules

for _package in "baselines data metrics models modules predictors pseudo_labeling training".split():
    import_module_and_submodules(f"autoeqa_allennlp.{_package}")
