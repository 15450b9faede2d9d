# Earmark reads the team from the values that are given at install time:
#   helm install shop examples/shop --set global.greenhouse.ownedBy=payments
web:
  image: example.com/shop/web:1.0
  replicas: 2
database:
  image: example.com/shop/database:1.0
  storage: 10Gi
  storageClass: ""
