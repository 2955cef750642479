<?xml version="1.0" ?>
<nvidia_smi_log>
 <gpu id="00000000:13:00.0">
  <product_name>NVIDIA A100-SXM4-80GB</product_name>
  <pci>
   <pci_device_id>20B210DE</pci_device_id>
   <max_link_gen>4</max_link_gen><current_link_gen>1</current_link_gen>
   <max_link_width>16x</max_link_width><current_link_width>16x</current_link_width>
  </pci>
 </gpu>
 <gpu id="00000000:14:00.0">
  <product_name>NVIDIA A100-SXM4-80GB</product_name>
  <pci>
   <pci_device_id>20B210DE</pci_device_id>
   <max_link_gen>4</max_link_gen><current_link_gen>1</current_link_gen>
   <max_link_width>16x</max_link_width><current_link_width>16x</current_link_width>
  </pci>
 </gpu>
 <gpu id="00000000:83:00.0">
  <product_name>NVIDIA A100-SXM4-80GB</product_name>
  <pci>
   <pci_device_id>20B210DE</pci_device_id>
   <max_link_gen>4</max_link_gen><current_link_gen>1</current_link_gen>
   <max_link_width>16x</max_link_width><current_link_width>16x</current_link_width>
  </pci>
 </gpu>
 <gpu id="00000000:84:00.0">
  <product_name>NVIDIA A100-SXM4-80GB</product_name>
  <pci>
   <pci_device_id>20B210DE</pci_device_id>
   <max_link_gen>4</max_link_gen><current_link_gen>1</current_link_gen>
   <max_link_width>16x</max_link_width><current_link_width>16x</current_link_width>
  </pci>
 </gpu>
</nvidia_smi_log>
