{{- $on := include "earmark.features" . | fromYaml }}
{{- $ack := .Values.aws.controllersKubernetes }}
{{- if and (eq $on.provider "aws") $ack.enabled }}
{{- $account := include "earmark.awsAccount" . }}
{{- $issuer := required "aws.controllersKubernetes.oidcIssuerUrl is required" $ack.oidcIssuerUrl | trimPrefix "https://" | trimSuffix "/" }}
apiVersion: iam.services.k8s.aws/v1alpha1
kind: Role
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
spec:
  name: {{ $ack.roleName | quote }}
  description: Lets Earmark copy Kubernetes labels to tags
  assumeRolePolicyDocument: |
    {
      "Version": "2012-10-17",
      "Statement": [{
        "Effect": "Allow",
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Principal": {"Federated": "arn:{{ $ack.partition }}:iam::{{ $account }}:oidc-provider/{{ $issuer }}"},
        "Condition": {"StringEquals": {
          "{{ $issuer }}:aud": "sts.amazonaws.com",
          "{{ $issuer }}:sub": "system:serviceaccount:{{ .Release.Namespace }}:{{ include "earmark.name" . }}"
        }}
      }]
    }
  inlinePolicies:
    tags: |
      {
        "Version": "2012-10-17",
        "Statement": [{
          "Effect": "Allow",
          "Action": ["ec2:DescribeVolumes"{{ if $on.instances }}, "ec2:DescribeInstances"{{ end }}{{ if $on.snapshots }}, "ec2:DescribeSnapshots"{{ end }}],
          "Resource": "*"
        }, {
          "Effect": "Allow",
          "Action": ["ec2:CreateTags", "ec2:DeleteTags"],
          "Resource": [
            {{- if $on.instances }}
            "arn:{{ $ack.partition }}:ec2:*:{{ $account }}:instance/*",
            {{- end }}
            {{- if $on.snapshots }}
            {{- /* A snapshot's ARN has no account. */}}
            "arn:{{ $ack.partition }}:ec2:*::snapshot/*",
            {{- end }}
            "arn:{{ $ack.partition }}:ec2:*:{{ $account }}:volume/*"
          ]
        }, {
          "Effect": "Allow",
          "Action": [
            "elasticfilesystem:DescribeAccessPoints",
            "elasticfilesystem:ListTagsForResource",
            "elasticfilesystem:TagResource",
            "elasticfilesystem:UntagResource"
          ],
          "Resource": "arn:{{ $ack.partition }}:elasticfilesystem:*:{{ $account }}:access-point/*"
        {{- if $on.loadBalancers }}
        }, {
          "Effect": "Allow",
          "Action": ["elasticloadbalancing:DescribeLoadBalancers", "elasticloadbalancing:DescribeTags"],
          "Resource": "*"
        }, {
          "Effect": "Allow",
          "Action": ["elasticloadbalancing:AddTags", "elasticloadbalancing:RemoveTags"],
          "Resource": "arn:{{ $ack.partition }}:elasticloadbalancing:*:{{ $account }}:loadbalancer/*"
        {{- end }}
        }]
      }
{{- end }}
