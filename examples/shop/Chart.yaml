apiVersion: v2
name: shop
description: A small application that knows nothing of Earmark
version: 0.1.0
