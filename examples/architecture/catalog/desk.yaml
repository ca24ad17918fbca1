apiVersion: backstage.io/v1alpha1
kind: Group
metadata:
  name: desk
spec:
  type: team
  children: []
