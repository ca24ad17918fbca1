apiVersion: backstage.io/v1alpha1
kind: API
metadata:
  name: loans
spec:
  type: openapi
  lifecycle: production
  owner: desk
---
apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: loans
  description: Lends and renews books
spec:
  type: service
  lifecycle: production
  owner: desk
  providesApis: [loans]
