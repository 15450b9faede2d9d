# The team that owns the release. Required.
support-group: ""
# The service that the release belongs to.
service: ""
# Where the chart's source is. Published for people to read; no label comes of it.
helm-chart-url: ""
# Whom to ask. Likewise.
maintainers: []
