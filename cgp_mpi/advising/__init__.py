"""Parameter advising (DeBlasio, Kim and Kingsford 2020): the method, for any program and estimator."""
