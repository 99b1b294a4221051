// The sentence with the highest tf-idf cosine. Only its sentence accuracy means much.
(import 'lexical.jsonnet') + { reader+:: { overlap_filter: 'none', prior: { type: 'tfidf' } } }
