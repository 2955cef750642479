<system version="1">
  <cpu numaid="0" arch="x86_64" vendor="AuthenticAMD">
    <pci busid="0000:11:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:13:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu sm="80" gdr="1">
          <nvlink target="fffffff:ffff:ff" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:14:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu sm="80" gdr="1">
          <nvlink target="fffffff:ffff:ff" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:15:00.0" class="0x020700" vendor="0x15b3" device="0x101b" link_speed="16.0 GT/s PCIe" link_width="16">
        <nic>
          <net name="mlx5_0" speed="200000"/>
        </nic>
      </pci>
    </pci>
    <nic>
      <net name="veth0" speed="10000"/>
    </nic>
  </cpu>
  <cpu numaid="1" arch="x86_64" vendor="AuthenticAMD">
    <pci busid="0000:81:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:83:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu sm="80" gdr="1">
          <nvlink target="fffffff:ffff:ff" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:84:00.0" class="0x030200" vendor="0x10de" device="0x20b2" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu sm="80" gdr="1">
          <nvlink target="fffffff:ffff:ff" count="12" tclass="0x068000"/>
        </gpu>
      </pci>
      <pci busid="0000:85:00.0" class="0x020700" vendor="0x15b3" device="0x101b" link_speed="16.0 GT/s PCIe" link_width="16">
        <nic>
          <net name="mlx5_1" speed="200000"/>
        </nic>
      </pci>
    </pci>
    <nic>
      <net name="veth1" speed="10000"/>
    </nic>
  </cpu>
</system>
