# The keys that the recorded server ran without.
owners: {default: platform}
cloud:
  snapshots: {include: ["*"], exclude: [app]}
  loadBalancers: {include: [example.com/team]}
  azure: {resourceGroups: [/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/addresses]}
