from mrd.tasks.text.task import TextClustering as TextClustering
