apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: loans
  title: Ödünç "verme" <masası>
  description: Lends books
  tags: [rust, desk]
  annotations:
    backstage.io/techdocs-ref: dir:.
    example.org/floor: 2
  links:
    - { url: https://example.org/loans, title: Desk }
spec:
  type: service
  lifecycle: production
  owner: desk
  providesApis: [Loans]
  dependsOn: [resource:stock/shelves, component:fines]
---
apiVersion: backstage.io/v1alpha1
kind: API
metadata: { name: loans }
spec: { type: openapi, owner: desk, definition: { $text: ./loans.json } }
---
apiVersion: backstage.io/v1alpha1
kind: Group
metadata: { name: desk }
spec:
  type: team
  profile: { email: desk@example.org }
  children: [returns]
  members: [clerk]
