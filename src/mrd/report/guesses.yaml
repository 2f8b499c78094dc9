# By task, the options that its paper leaves open. At budget=paper a table names their values.
Transformation: [
  task.steps, task.batch_size, task.learning_rate, distance.kernel.scale, distance.p,
  distance.epsilon, distance.debiased, distance.unbiased]
TextClustering: [task.tau, task.edges, task.restarts, distance.p, distance.epsilon]
ImageGeneration: [task.normalisation, task.penalty, distance.kernel.bandwidth]
Adaptation: [task.weights, task.weight_rule, distance.p, distance.epsilon]
FactorRegression: [task.weight, dataset.test]
