"""What tasks share: the job and its outcome, hardware, batches, optimisers and the loop."""
