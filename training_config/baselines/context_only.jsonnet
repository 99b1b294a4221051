// Supervised: the start/end reader, which never sees the question.
(import 'supervised.jsonnet') + { reader+:: { max_question_length: 0 } }
