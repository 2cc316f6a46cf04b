//! Session files, the cell graph, the cache and the runner.
