"""Rejects configs whose parts disagree, and would otherwise give wrong answers without an error."""

from allennlp.common.checks import ConfigurationError

from autoeqa_allennlp.data.reader import AutoEQAReader
from autoeqa_allennlp.models.autoeqa import AutoEQAModel
from autoeqa_allennlp.models.span_model import SpanModel


def check_components(
    model: SpanModel, reader: AutoEQAReader, validation_reader: AutoEQAReader, has_labels: bool
) -> None:
    """Raises `ConfigurationError` for the first inconsistency.

    # Parameters

    model : `SpanModel`
        The model to train.
    reader, validation_reader : `AutoEQAReader`
        The config's two readers.
    has_labels : `bool`
        Whether the config has a teacher or true answers.
    """
    if reader.candidate_generator.fingerprint != validation_reader.candidate_generator.fingerprint:
        raise ConfigurationError(
            "dataset_reader and validation_dataset_reader must have the same pipeline, extractors,"
            " overlap_filter and prior."
        )
    if not isinstance(model, AutoEQAModel):
        return
    if not reader.encoder == validation_reader.encoder == model.bert.name:
        raise ConfigurationError(
            "dataset_reader.encoder, validation_dataset_reader.encoder and model.encoder.name"
            f" must name the same encoder; the model's is {model.bert.name!r}."
        )
    if reader.template != validation_reader.template:
        raise ConfigurationError("Both dataset readers must have the same template.")
    if model.cloze is not None and "{mask}" not in reader.template:
        raise ConfigurationError("model.cloze needs a {mask} in the readers' template.")
    if max(reader.max_length, validation_reader.max_length) > model.bert.max_length:
        raise ConfigurationError(f"max_length exceeds the encoder's {model.bert.max_length}.")
    if model.decoder is None and not model.prior_terms:
        raise ConfigurationError("The model has no loss: set model.decoder or model.prior_terms.")
    if not has_labels and any(term.requires_targets for term in model.prior_terms.values()):
        raise ConfigurationError(
            "The `teacher` term of model.prior_terms needs labels. Set pseudo_labeling, such as"
            " {teacher: {type: 'prior'}}."
        )
