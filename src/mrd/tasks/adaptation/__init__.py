from mrd.tasks.adaptation.task import Adaptation as Adaptation
