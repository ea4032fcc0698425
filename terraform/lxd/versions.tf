terraform {
  required_version = ">= 1.9, < 2.0"

  required_providers {
    external = {
      source  = "hashicorp/external"
      version = "~> 2.3"
    }
  }
}
