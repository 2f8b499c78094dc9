# @package _global_
defaults:
  - /vectors: spacy
  - /dataset: bbcsport # after the vectors, since a user's own documents choose others
  - _self_
  - optional /budget/text@_global_: ${budget/base}
  - optional /budget/text: ${budget}

task:
  _target_: mrd.tasks.clustering.TextClustering
  reads: documents or point sets
  vectors: ${oc.select:own_vectors,${vectors}}
  # ddsc takes a distance. With distance=none: lot, d2, pd2, and kmeans or spectral on one vector
  # for each item. blend is mrd.TextClusterer, with a distance or without. umap is the recipe of
  # BERTopic, and needs umap-learn.
  method: ${tuned:method,ddsc}
  words: 24 # the most frequent words of each document
  # none: every point weighs 1. equal, counts or tfidf: each set weighs 1, shared out that way.
  weights: equal
  n_clusters: null # auto: a guess from the graph; null: the number of labels, else auto
  # The neighbours that each document keeps. null keeps all, as in Algorithm 3.
  tau: ${tuned:tau,10}
  gamma: null # the affinity is exp(-gamma D²); null: from the mean distance; or local
  edges: average # an edge that only one end asks for counts by half; either: in full
  embedding: ${tuned:embedding,diffusion} # fades the eigenvectors out; or eigenvectors
  # Even out the coordinates' units, and give the distance a kernel that suits the collection.
  calibrate: ${tuned:calibrate,false}
  pairs: all # nearest measures only likely neighbours, for large collections
  summary: null # a number, such as 64, approximates each large set by that many weighted points
  # Of k-means, for every method but blend, d2, pd2 and umap. null is 30.
  restarts: ${tuned:restarts,10}
  reference_points: 32 # for lot
  projection: 3 # dimensions, for pd2
  keep_repeated: false # blend leaves out sentences that many documents repeat, such as footers
  classify: false # also score the distances by the accuracy of an SVM on the labels
  generated: false # read dataset=planted and its vectors, whatever is named

objective: ami
usual_row: ${tuned:row.${task.method},'DDSC-<distance>'}
usual_row_shows: [task.method] # so a change to it is not added to the row's name

# Our settings for each distance, by its class, which ${tuned:key,default} looks up.
# docs/papers.md says how these were chosen.
recipe:
  any:
    reduction: mean
    row:
      blend: Blend with <distance>
  none:
    row:
      kmeans: K-means
      spectral: SC
      d2: D2
      pd2: PD2
      lot: DDSC-LOT
      blend: Blend
      umap: UMAP and HDBSCAN
  MRD:
    solver: search
  SimplifiedMRD:
    penalty: 0.1
  DebiasedMRD:
    penalty: ${tuned:penalty_for_sets,0.003}
    unbiased: false
    squared: false
  MMD:
    scale: 0.5
  Wasserstein:
    tau: 20
