apiVersion: v2
name: nodejoin
description: Finds and mends what keeps Karpenter's nodes from joining an EKS cluster
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.29.0-0"
keywords: [karpenter, eks, aws, iam]
