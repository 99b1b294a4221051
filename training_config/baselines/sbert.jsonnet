// The sentence whose embedding is nearest to the question's. Only its sentence accuracy means much.
// Its encoder was trained on labelled question-answer pairs, among others.
(import 'lexical.jsonnet') + {
  encoder:: 'sentence-transformers/all-MiniLM-L6-v2',
  reader+:: { overlap_filter: 'none', prior: { type: 'uniform' } },
  model: { type: 'autoeqa_sentence_similarity', encoder: { name: $.encoder } },
}
