{{- $on := include "earmark.features" . | fromYaml }}
{{- $operator := .Values.azure.serviceOperator }}
{{- if and (eq $on.provider "azure") $operator.enabled }}
{{- $name := include "earmark.name" . }}
{{- $subscription := print "/subscriptions/" (required "azure.serviceOperator.subscriptionId is required" $operator.subscriptionId) }}
{{- $home := required "azure.serviceOperator.resourceGroup is required" $operator.resourceGroup }}
# Resource groups are named by ID, so that the operator neither adopts nor ever deletes one.
apiVersion: managedidentity.azure.com/v1api20230131
kind: UserAssignedIdentity
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
spec:
  location: {{ required "azure.serviceOperator.location is required" $operator.location }}
  owner:
    armId: {{ $subscription }}/resourceGroups/{{ $home }}
  operatorSpec:
    configMaps:
      {{- range list "clientId" "principalId" }}
      {{ . }}:
        name: {{ $name }}-identity
        key: {{ . }}
      {{- end }}
---
apiVersion: managedidentity.azure.com/v1api20230131
kind: FederatedIdentityCredential
metadata:
  {{- include "earmark.metadata" (list .) | nindent 2 }}
spec:
  owner:
    name: {{ $name }}
  issuer: {{ required "azure.serviceOperator.oidcIssuerUrl is required" $operator.oidcIssuerUrl }}
  subject: system:serviceaccount:{{ .Release.Namespace }}:{{ $name }}
  audiences: ["api://AzureADTokenExchange"]
{{- range $operator.taggedResourceGroups | default (list $home) }}
---
apiVersion: authorization.azure.com/v1api20220401
kind: RoleAssignment
metadata:
  {{- include "earmark.metadata" (list $ "-" (sha256sum . | trunc 8)) | nindent 2 }}
spec:
  owner:
    armId: {{ $subscription }}/resourceGroups/{{ . }}
  principalType: ServicePrincipal
  principalIdFromConfig:
    name: {{ $name }}-identity
    key: principalId
  # The built-in role Tag Contributor.
  roleDefinitionReference:
    armId: {{ $subscription }}/providers/Microsoft.Authorization/roleDefinitions/4a9ae827-6dc8-4573-8ac7-8239d42aa03f
{{- end }}
{{- if $on.loadBalancers }}
{{- $groups := include "earmark.azureGroups" . | fromJsonArray }}
---
# No built-in role reads public IP addresses and nothing else.
apiVersion: authorization.azure.com/v1api20220401
kind: RoleDefinition
metadata:
  {{- include "earmark.metadata" (list . "-addresses") | nindent 2 }}
spec:
  owner:
    armId: {{ first $groups }}
  # A role's name must be unique in its tenant.
  roleName: {{ $name }}-addresses-{{ print $operator.oidcIssuerUrl .Release.Namespace | sha256sum | trunc 8 }}
  description: Lets Earmark find the public IP addresses of Services
  type: CustomRole
  permissions:
    - actions: [Microsoft.Network/publicIPAddresses/read]
  assignableScopesReferences:
    {{- range $groups }}
    - armId: {{ . }}
    {{- end }}
{{- range $groups }}
---
apiVersion: authorization.azure.com/v1api20220401
kind: RoleAssignment
metadata:
  {{- include "earmark.metadata" (list $ "-" (sha256sum . | trunc 8)) | nindent 2 }}
spec:
  owner:
    armId: {{ . }}
  principalType: ServicePrincipal
  principalIdFromConfig:
    name: {{ $name }}-identity
    key: principalId
  roleDefinitionReference:
    group: authorization.azure.com
    kind: RoleDefinition
    name: {{ $name }}-addresses
{{- end }}
{{- end }}
{{- end }}
