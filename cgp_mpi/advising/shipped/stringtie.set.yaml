vectors: []
