cloud:
  provider: aws
  volumes:
    exclude: [helm.sh/chart] # changes with every upgrade
  tags:
    cost-center: "4711"
