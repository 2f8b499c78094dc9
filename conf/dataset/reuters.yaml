_target_: mrd.datasets.reuters.subset
_partial_: true
kind: documents or point sets
topics: [crude, trade, money-fx, interest, ship]
per_topic: null # keep only each topic's first stories
abstracts: true # the title and the first sentence, as in the paper; false: whole stories
