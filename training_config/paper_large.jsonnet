// paper_base.jsonnet on the large BERT.
(import 'paper_base.jsonnet') + { encoder:: 'google-bert/bert-large-cased' }
