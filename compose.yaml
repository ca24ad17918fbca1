# A team ledger and blob store on one machine, reachable from that machine only. See docs/team.md.
services:
  ledger:
    image: postgres:17
    environment:
      POSTGRES_USER: menba
      POSTGRES_PASSWORD: ${LEDGER_PASSWORD:?choose a password}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["ledger:/var/lib/postgresql/data"]

  blobs:
    image: chrislusf/seaweedfs:4.18
    command: server -dir=/data -s3 -s3.config=/s3.json -master.volumeSizeLimitMB=1024 -volume.max=0
    configs: [{ source: s3, target: /s3.json }]
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["blobs:/data"]

configs:
  s3:
    content: |
      {"identities": [{"name": "menba", "actions": ["Admin"], "credentials": [
        {"accessKey": "${AWS_ACCESS_KEY_ID:?choose a key id}", "secretKey": "${AWS_SECRET_ACCESS_KEY:?choose a key}"}
      ]}]}

volumes:
  ledger:
  blobs:
