_target_: mrd.readers.word_vectors.file
_partial_: true
path: ??? # word2vec or GloVe text, or binary word2vec named *.bin; may be gzipped
encoding: utf-8-sig
