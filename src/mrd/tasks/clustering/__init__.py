from mrd.tasks.clustering.task import TextClustering as TextClustering
