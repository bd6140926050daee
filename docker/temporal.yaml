# Temporal's dynamic configuration.

# No timer can be set nearer than this.
history.timerProcessorMaxTimeShift:
  - value: 100ms
# A seat's Wake workflow may end and be needed again in the same instant.
history.workflowIdReuseMinimalInterval:
  - value: 0s
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1
# Usher adds its search attributes at its first start, and uses them at once.
system.forceSearchAttributesCacheRefreshOnRead:
  - value: true
