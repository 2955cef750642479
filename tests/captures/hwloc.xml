<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
<object type="Machine" cpuset="0xffffffff" nodeset="0x00000003">
 <object type="Package" cpuset="0x0000ffff" nodeset="0x00000001">
  <info name="CPUModel" value="AMD EPYC 7742 64-Core Processor"/>
  <object type="NUMANode" os_index="0" cpuset="0x0000ffff" local_memory="270000000000"/>
  <object type="Bridge" bridge_type="0-1">
   <object type="Bridge" pci_busid="0000:10:01.0" pci_type="0604 [1022:1483] [0000:0000] 00" pci_link_speed="31.507692">
    <object type="Bridge" pci_busid="0000:11:00.0" pci_type="0604 [1000:c010] [1000:a096] b0" pci_link_speed="31.507692">
     <object type="Bridge" pci_busid="0000:12:00.0" pci_type="0604 [1000:c010] [1000:a096] b0" pci_link_speed="31.507692">
      <object type="PCIDev" gp_index="13" pci_busid="0000:13:00.0" pci_type="0302 [10de:20b2] [0000:0000] a1" pci_link_speed="31.507692"/>
     </object>
     <object type="Bridge" pci_busid="0000:12:01.0" pci_type="0604 [1000:c010] [1000:a096] b0" pci_link_speed="31.507692">
      <object type="PCIDev" gp_index="14" pci_busid="0000:14:00.0" pci_type="0302 [10de:20b2] [0000:0000] a1" pci_link_speed="31.507692"/>
     </object>
     <object type="Bridge" pci_busid="0000:12:02.0" pci_type="0604 [1000:c010] [1000:a096] b0" pci_link_speed="31.507692">
      <object type="PCIDev" gp_index="15" pci_busid="0000:15:00.0" pci_type="0207 [15b3:101b] [0000:0000] a1" pci_link_speed="31.507692"/>
     </object>
    </object>
   </object>
   <object type="PCIDev" pci_busid="0000:10:02.0" pci_type="0300 [1a03:2000] [1a03:2000] 41"/>
   <object type="PCIDev" gp_index="99" pci_busid="0000:10:03.0" pci_type="0680 [10de:1af1] [0000:0000] a1"/>
  </object>
 </object>
 <object type="Package" cpuset="0xffff0000" nodeset="0x00000002">
  <info name="CPUModel" value="AMD EPYC 7742 64-Core Processor"/>
  <object type="NUMANode" os_index="1" cpuset="0xffff0000" local_memory="270000000000"/>
  <object type="Bridge" bridge_type="0-1">
   <object type="Bridge" pci_busid="0000:80:01.0" pci_type="0604 [1022:1483] [0000:0000] 00" pci_link_speed="31.507692">
    <object type="Bridge" pci_busid="0000:81:00.0" pci_type="0604 [1000:c010] [1000:a096] b0" pci_link_speed="31.507692">
     <object type="Bridge" pci_busid="0000:82:00.0" pci_type="0604 [1000:c010] [1000:a096] b0" pci_link_speed="31.507692">
      <object type="PCIDev" gp_index="83" pci_busid="0000:83:00.0" pci_type="0302 [10de:20b2] [0000:0000] a1" pci_link_speed="31.507692"/>
     </object>
     <object type="Bridge" pci_busid="0000:82:01.0" pci_type="0604 [1000:c010] [1000:a096] b0" pci_link_speed="31.507692">
      <object type="PCIDev" gp_index="84" pci_busid="0000:84:00.0" pci_type="0302 [10de:20b2] [0000:0000] a1" pci_link_speed="31.507692"/>
     </object>
     <object type="Bridge" pci_busid="0000:82:02.0" pci_type="0604 [1000:c010] [1000:a096] b0" pci_link_speed="31.507692">
      <object type="PCIDev" gp_index="85" pci_busid="0000:85:00.0" pci_type="0207 [15b3:101b] [0000:0000] a1" pci_link_speed="31.507692"/>
     </object>
    </object>
   </object>
  </object>
 </object>
</object>
<distances2hetero nbobjs="5" name="NVLinkBandwidth">
 <indexes>PCIDev:13 PCIDev:14 PCIDev:83 </indexes>
 <indexes>PCIDev:84 PCIDev:99 </indexes>
 <u64values>0 0 0 0 300000 </u64values>
 <u64values>0 0 0 0 300000 </u64values>
 <u64values>0 0 0 0 300000 </u64values>
 <u64values>0 0 0 0 300000 </u64values>
 <u64values>300000 300000 300000 300000 0 </u64values>
</distances2hetero>
</topology>
