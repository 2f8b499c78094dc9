# The value that a paper, or the code that it uses, gives to each of our options, by kind of change.
# A claim's module adds the values that depend on the run.
table1:
  data: {dataset.per_topic: null, dataset.abstracts: true}
  recipe: {
    task.words: 16, task.weights: none, task.gamma: null, task.embedding: eigenvectors,
    task.pairs: all, task.n_clusters: null, task.summary: null,
    distance.reduction: sum, distance.solver: search, distance.weights: [0.5, 0.5],
    distance.kernel: Gaussian, distance.kernel.bandwidth: mean, distance.kernel.scale: 1}
table2:
  budget: {task.width: 64, task.steps: 10000, task.critic_steps: 5, task.batch_size: 128, task.samples: 10000}
  data: {task.held_out: false}
  weights: {task.scorer.name: inception, task.scorer.path: null}
  recipe: {
    task.learning_rate: 0.0001, task.generator_share: 1, task.power: 1, task.averaging: 0,
    task.cooldown: 0, task.penalty: 10, task.critic_outputs: 1, task.precision: float32,
    distance.kernel: Gaussian, distance.kernel.bandwidth: 1, distance.kernel.scale: 1,
    distance.solver: search, distance.reduction: sum, distance.weights: [0.5, 0.5]}
table3:
  budget: {task.frozen: false, task.steps: 10000, task.image_size: 224, task.last_stage.steps: 0}
  weights: {task.backbone.name: resnet50.tv_in1k, task.backbone.pretrained: true, task.backbone.path: null}
  recipe: {
    task.batch_size: 32, task.bottleneck: 256, task.ramp: false, task.conditional: false,
    task.precision: float32, task.optimiser.momentum: 0.9, task.optimiser.learning_rate: 0.003,
    task.optimiser.decay: 0.0003, task.optimiser.backbone_share: 0.1, task.optimiser.weight_decay: 0.0005,
    task.optimiser.warmup: 0, task.optimiser.cooldown: 0, task.optimiser.nesterov: false,
    distance.kernel: MultiGaussian, distance.solver: search, distance.reduction: sum,
    distance.weights: [0.5, 0.5]}
rsd:
  budget: {task.steps: 10000, task.image_size: 224}
  data: {dataset.train: null}
  weights: {task.backbone.name: resnet18.tv_in1k, task.backbone.pretrained: true, task.backbone.path: null}
  recipe: {
    task.batch_size: 36, task.statistics: running, task.precision: float32,
    task.optimiser.learning_rate: 0.1, task.optimiser.backbone_share: 0.1, task.optimiser.decay: 0.0001,
    task.optimiser.weight_decay: 0.001, task.optimiser.warmup: 0, task.optimiser.cooldown: 0,
    task.optimiser.momentum: 0.9, task.optimiser.nesterov: true}
