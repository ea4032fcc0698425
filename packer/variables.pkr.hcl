variable "name" {
  description = "Alias of the new LXD image, or start of the new AMI's name."
  type        = string
  default     = "honeyfarm"
}

variable "build_dir" {
  description = "Absolute path of the folder that the playbook \"build\" filled."
  type        = string
}

variable "key" {
  description = "Digest of all that the image is made from. It is stored on the image, to tell when it is out of date."
  type        = string
  default     = "none"
}

variable "lxd_base_image" {
  description = "The Debian 13 image to start from. That of a virtual machine makes an image for virtual machines."
  type        = string
  default     = "honeyfarm-base"
}

variable "lxd_profile" {
  description = "Profile of the instance in which the image is made."
  type        = string
  default     = "honeyfarm"
}

variable "aws_region" {
  description = "Region of the new AMI."
  type        = string
  default     = ""
}

variable "aws_subnet_id" {
  description = "A public subnet for the instance in which the image is made. By default, one of the default VPC."
  type        = string
  default     = ""
}

variable "aws_ssh_cidr" {
  description = "The controller's public address as a network, such as 198.51.100.7/32. Only it may reach that instance."
  type        = string
  # Packer's own default is the whole world. This one lets nobody in.
  default = "127.0.0.1/32"
}

variable "aws_base_owner" {
  description = "The account that publishes Debian's AMIs."
  type        = string
  default     = "136693071363"
}
