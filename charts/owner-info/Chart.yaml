apiVersion: v2
name: owner-info
description: A dependency that tells Earmark which team owns the Helm release
type: application
version: 0.2.0
